// Chooses the instances of indirect draws, a workgroup for each job. scene/batches/orders.rs has the layout.
// Instances keep their order, or two that share a plane would flicker.

// Rows of `Record` in scene/records.rs.
const RECORD_ROWS = 21u;
const SCALE_ROW = 4u;
const FADE_ROW = 5u;
const SPHERE_ROW = 6u;

@group(0) @binding(0) var<storage, read_write> orders: array<u32>;
@group(0) @binding(1) var<storage, read> records: array<vec4f>;
@group(0) @binding(2) var<storage, read> arena: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> chosen: array<u32>;

var<workgroup> votes: array<atomic<u32>, 2>;

fn number_at(word: u32) -> f32 {
    return bitcast<f32>(orders[word]);
}

fn row_at(word: u32) -> vec4f {
    return vec4f(number_at(word), number_at(word + 1u), number_at(word + 2u), number_at(word + 3u));
}

fn is_chosen(job: u32, slot: u32, bit: u32) -> bool {
    let shot = orders[1] + orders[job];
    if (orders[shot + 30u + bit / 32u] & (1u << (bit % 32u))) == 0u {
        return false;
    }
    let record = slot * RECORD_ROWS;
    let sphere = records[record + SPHERE_ROW];
    var is_inside = true;
    for (var plane = 0u; plane < 6u; plane++) {
        is_inside = is_inside && dot(row_at(shot + 4u * plane), vec4f(sphere.xyz, 1.0)) >= -sphere.w;
    }
    let gauge = row_at(shot + 24u);
    let away = distance(sphere.xyz, gauge.xyz);
    let units_a_pixel = number_at(shot + 28u) + gauge.w * away;
    let coarseness = units_a_pixel / records[record + SCALE_ROW].w;
    return is_inside
        && 2.0 * sphere.w >= units_a_pixel * number_at(shot + 29u)
        // Further away it is translucent. The two overlap a little, so that rounding leaves no gap.
        && away - 0.5 <= records[record + FADE_ROW].z
        && number_at(job + 5u) <= coarseness && coarseness < number_at(job + 6u);
}

@compute @workgroup_size(64)
fn cull(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group.y * 32768u + group.x;
    let is_job = number < orders[2];
    let job = orders[0] + 8u * select(0u, number, is_job);
    let members = select(0u, orders[job + 2u], is_job);
    let room = orders[job + 4u];
    var kept = 0u;
    for (var first = 0u; first < members; first += 64u) {
        if lane < 2u {
            atomicStore(&votes[lane], 0u);
        }
        workgroupBarrier();
        let place = min(first + lane, members - 1u);
        let pair = arena[orders[job + 1u] + place / 2u];
        let member = select(pair.xy, pair.zw, place % 2u == 1u);
        let is_kept = first + lane < members && is_chosen(job, member.x, member.y);
        let own = 1u << (lane % 32u);
        if is_kept {
            atomicOr(&votes[lane / 32u], own);
        }
        workgroupBarrier();
        let low = atomicLoad(&votes[0]);
        let high = atomicLoad(&votes[1]);
        let rank = kept + select(countOneBits(low & (own - 1u)), countOneBits(low) + countOneBits(high & (own - 1u)), lane >= 32u);
        if is_kept && rank < room {
            chosen[orders[job + 3u] + rank] = member.x;
        }
        kept += countOneBits(low) + countOneBits(high);
        workgroupBarrier();
    }
    // Each of the job's commands holds, where its count of instances belongs, where the next one's does.
    for (var count = select(0u, orders[job + 7u], is_job && lane == 0u); count != 0u;) {
        let next = orders[count];
        orders[count] = min(kept, room);
        count = next;
    }
}
