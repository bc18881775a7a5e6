#define HW_PERFORMANCE 1
#define SHADERTOY_GL_ES 1
layout(set = 0, binding = 4, std140) uniform Shadertoy {
    vec3 iResolution;
    float iTime;
    float iTimeDelta;
    float iFrameRate;
    int iFrame;
    float iSampleRate;
    vec4 iMouse;
    vec4 iDate;
    float iChannelTime[4];
    vec3 iChannelResolution[4];
};
#ifndef CHANNEL0_TYPE
#define CHANNEL0_TYPE sampler2D
#endif
#ifndef CHANNEL1_TYPE
#define CHANNEL1_TYPE sampler2D
#endif
#ifndef CHANNEL2_TYPE
#define CHANNEL2_TYPE sampler2D
#endif
#ifndef CHANNEL3_TYPE
#define CHANNEL3_TYPE sampler2D
#endif
layout(set = 0, binding = 0) uniform CHANNEL0_TYPE iChannel0;
layout(set = 0, binding = 1) uniform CHANNEL1_TYPE iChannel1;
layout(set = 0, binding = 2) uniform CHANNEL2_TYPE iChannel2;
layout(set = 0, binding = 3) uniform CHANNEL3_TYPE iChannel3;
layout(location = 0) out vec4 softlane_FragColor;
