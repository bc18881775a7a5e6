// Writes the bytes that a program would upload for the uniform block of blur.amber.
#include <stdio.h>

struct Params {
    float gain;
    float weights[4];
};

int main(void) {
    struct Params params = {2, {0.125, 0.25, 0.5, 0.125}};
    return fwrite(&params, sizeof params, 1, stdout) != 1;
}
