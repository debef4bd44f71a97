// What WGSL defines and GLSL does not, and the control flow that only WGSL has.
//! buffer 0: i32 0 7 0 0 0 0 f32 -7.5
//! expect 0: i32 0 7 7 0 30 14 f32 -1.5
struct Data { zero: i32, seven: i32, quotient: i32, fresh: i32, sum: i32, doubled: i32, remainder: f32 }
@group(0) @binding(0) var<storage, read_write> data: Data;
var<workgroup> counter: atomic<i32>;
override scale: i32 = 3;

fn twice(part: ptr<function, i32>) { *part *= 2; }

@compute @workgroup_size(1)
fn main() {
    data.quotient = data.seven / data.zero;
    data.fresh = atomicLoad(&counter);
    var i = 0;
    loop {
        let step = i * scale;
        if i == 2 { continue; }
        data.sum += 1;
        continuing {
            data.sum += step;
            i++;
            break if i > 4;
        }
    }
    data.sum -= 4;
    var copy = data.seven;
    twice(&copy);
    data.doubled = copy;
    data.remainder %= 2.0;
}
