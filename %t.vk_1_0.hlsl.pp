#line 25
out-V version 1 0
