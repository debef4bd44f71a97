// Each way to interpolate, the built-in inputs, derivatives, and several targets.
#version 460
layout(location = 0) in vec4 smoothly;
layout(location = 3) noperspective in vec2 linearly;
layout(location = 4) centroid in float inside;
layout(location = 5) flat in ivec2 whole;
layout(location = 0) out vec4 first;
layout(location = 2) out vec4 second;
layout(location = 3) out ivec2 third;
void main() {
    float curve = smoothly.x * linearly.y;
    first = 50.0 * vec4(dFdx(curve), dFdyFine(curve), fwidthCoarse(inside), dFdxFine(smoothly.w * inside));
    second = gl_FrontFacing ? gl_FragCoord : vec4(linearly, smoothly.yz);
    third = whole.yx + ivec2(gl_FragCoord.xy);
    gl_FragDepth = inside * gl_FragCoord.z;
}
