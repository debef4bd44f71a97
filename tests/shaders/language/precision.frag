#version 310 es
//! has -O0: OpDecorate %low RelaxedPrecision
//! lacks: OpDecorate %high RelaxedPrecision
precision mediump float;
layout(location = 0) in float low;
layout(location = 1) in highp float high;
layout(location = 0) out highp vec2 result;
void main() { result = vec2(low * 3.0, low * high); }
