; What every kernel here shares. Each takes the addresses of its input and its output.
attributes #0 = {
  "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr"
  "amdgpu-no-dispatch-id" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
  "amdgpu-no-agpr" "amdgpu-waves-per-eu"="2"
}
