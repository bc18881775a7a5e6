// As host.c, with the struct that `softlane layout --emit c` prints.
#include <stdio.h>

#include "params.h"

int main(void) {
    struct Params params = {.gain = 2, .weights = {{0.125}, {0.25}, {0.5}, {0.125}}};
    return fwrite(&params, sizeof params, 1, stdout) != 1;
}
