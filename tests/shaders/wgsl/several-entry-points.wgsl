//! error 1: there are 2 entry points ... `first` (compute), `second` (fragment)
@compute @workgroup_size(1) fn first() {}
@fragment fn second() {}
