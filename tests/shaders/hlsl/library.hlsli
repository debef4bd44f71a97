// For included.comp.hlsl. These bodies and lists are parsed only where they are used.
static const int Scale = 3;
static const float2 CORNERS[] = {float2(1, -2), {3, 4 / 2.0}};
static const int2 NAMED = {Scale, 5};

// A later type of this name must not make this a cast.
int lessened(int amount) { return (Scale) - amount; }
template <typename T> T negated(T value) { return (T) - value; }
int unused() { this is never parsed }

namespace Later { struct Scale { int value; }; }
