extern "C" __global__ void twice(const float* x, float* y, int length) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    if (at < length) {
        y[at] = 2 * x[at];
    }
}
