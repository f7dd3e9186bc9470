# Stands in for the project when wheel_test.py calls pip: it compiles nothing, and installs the finished BUILD.

cmake_minimum_required(VERSION 3.25)
project(prebuilt LANGUAGES NONE)
install(SCRIPT "${BUILD}/cmake_install.cmake" ALL_COMPONENTS)
