@vertex
fn place(@location(0) corner: vec2f) -> @builtin(position) vec4f {
    return vec4f(corner, 0.0, 1.0);
}

@fragment
fn shade() -> @location(0) vec4f {
    return vec4f(1.0);
}
