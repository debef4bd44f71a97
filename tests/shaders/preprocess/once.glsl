#pragma once
int seven() { return 7; }
