const vec3 INK = vec3(1.0, 0.4, 0.2);
const vec3 PAPER = vec3(0.0, 0.2, 0.4);
