// The preprocessor carries on after an error in a directive.
#version 450
#define GAIN 1.0
#define GAIN 2.0 //! error: redefined ... first defined here ... `#undef GAIN`
#if 4 / (2 - 2) //! error: division by zero
#endif
#incude "a.glsl" //! error: did you mean `#include`
#define PRICE(x) x * $
float price = PRICE(2.0); //! error: the character `$` ... in the macro `PRICE`
#include "absent.glsl" //! error: cannot find ... tried ... absent.glsl
