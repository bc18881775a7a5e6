// Structs for scene.comp. `Scene`, `Renamed` and `Particle` agree with it; each of the others has one mistake.
#include <stdbool.h>
#include <stdint.h>

typedef struct { float position[3], radius, color[3], _pad; } Light;
typedef struct { float position[3], radius, color[3]; } TightLight;

#define START float view[16]; float time; float pad0[3]; float sun_direction[3]; float pad1;
#define NORMAL float normal[3][4];
#define WEIGHTS struct { float value, pad[3]; } weights[2];

typedef struct { START NORMAL Light lights[2]; WEIGHTS uint32_t count; uint32_t reserved[3]; } Scene;
struct Renamed { float a[4][4], b, hole[3], x, y, z, gap, c[12]; Light d[2]; float e[2][4]; uint32_t f; };
struct Particle { float position[3]; int : 32; float speed[2]; char padding[8]; };

struct Unpadded { float view[16], time, sun_direction[3]; NORMAL Light lights[2]; WEIGHTS uint32_t count; };
struct TightMatrix { START float normal[9]; Light lights[2]; WEIGHTS uint32_t count; };
struct TightLights { START NORMAL TightLight lights[2]; WEIGHTS uint32_t count; };
struct TightWeights { START NORMAL Light lights[2]; float weights[2]; uint32_t count; };
struct OneLight { START NORMAL Light lights[1]; char pad2[32]; WEIGHTS uint32_t count; };
struct FloatCount { START NORMAL Light lights[2]; WEIGHTS float count; };
struct BoolCount { START NORMAL Light lights[2]; WEIGHTS bool count; char pad2[3]; };
struct BitCount { START NORMAL Light lights[2]; WEIGHTS uint32_t count : 9; };
struct NoCount { START NORMAL Light lights[2]; WEIGHTS };
struct Extra { START NORMAL Light lights[2]; WEIGHTS uint32_t count; float exposure; };
struct Swapped { START NORMAL struct { float color[3], radius, position[3], pad; } lights[2]; WEIGHTS uint32_t count; };
struct ShortParticle { float position[3], pad, speed[2]; };

Scene scene;
struct Unpadded unpadded;

int main(void) {}
