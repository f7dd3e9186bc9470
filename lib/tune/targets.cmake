find_package(SQLite3 3.35 REQUIRED)
splitplan_library(store PUBLIC splitplan::runtime PRIVATE SQLite::SQLite3)
splitplan_library(tune PUBLIC splitplan::bench splitplan::store)
