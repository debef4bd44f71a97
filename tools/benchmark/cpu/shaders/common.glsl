// Every kernel reads numbers between 0 and 1, and writes floats.
layout(push_constant) uniform Problem { uint size; };
layout(binding = 0) readonly buffer Input { INPUT inputs[]; };
layout(binding = 1) writeonly buffer Output { OUTPUT outputs[]; };
