// Shapes. Each is handed out with one reference, or as null if Jolt cannot build it.

struct Measures {
    Float3 min, max, center_of_mass;
    float volume;
};

static const Shape *hand_out(const ShapeSettings &settings) {
    Shape::ShapeResult result = settings.Create();
    if (!result.IsValid()) return nullptr;
    result.Get()->AddRef();
    return result.Get();
}

extern "C" {

const Shape *physics_hull(const Float3 *points, uint32 count) {
    // Nearly coplanar points can defeat a tight tolerance.
    for (float tolerance : {1e-3f, 1e-2f, 5e-2f}) {
        ConvexHullShapeSettings settings;
        for (uint32 at = 0; at < count; at++) settings.mPoints.push_back(metres(points[at]));
        settings.mMaxConvexRadius = 0.01f;
        settings.mHullTolerance = tolerance;
        if (const Shape *shape = hand_out(settings)) return shape;
    }
    return nullptr;
}

const Shape *physics_sphere(float radius) { return hand_out(SphereShapeSettings(radius * METRES)); }

const Shape *physics_mesh(const Float3 *corners, uint32 count) {
    TriangleList triangles;
    for (const Float3 *at = corners; at < corners + count * 3; at += 3)
        triangles.emplace_back(metres(at[0]), metres(at[1]), metres(at[2]));
    return hand_out(MeshShapeSettings(triangles));
}

const Shape *physics_compound(const Shape *const *pieces, uint32 count) {
    StaticCompoundShapeSettings settings;
    for (uint32 at = 0; at < count; at++) settings.AddShape(Vec3::sZero(), Quat::sIdentity(), pieces[at]);
    return hand_out(settings);
}

void physics_release(const Shape *shape) { shape->Release(); }

void physics_measure(const Shape *shape, Measures *out) {
    Vec3 center = shape->GetCenterOfMass();
    AABox box = shape->GetLocalBounds();
    *out = {units(box.mMin + center), units(box.mMax + center), units(center), shape->GetVolume() / Cubed(METRES)};
}

// Of a shape that is not a compound.
void physics_triangles(const Shape *shape, void (*take)(void *, const Float3 *), void *taker) {
    constexpr int BATCH = Shape::cGetTrianglesMinTrianglesRequested * 8;
    Shape::GetTrianglesContext context;
    Float3 corners[BATCH * 3];
    shape->GetTrianglesStart(context, AABox::sBiggest(), shape->GetCenterOfMass(), Quat::sIdentity(), Vec3::sReplicate(1));
    while (int count = shape->GetTrianglesNext(context, BATCH, corners)) {
        for (int at = 0; at < count * 3; at++) corners[at] = units(Vec3(corners[at]));
        for (int at = 0; at < count; at++) take(taker, corners + at * 3);
    }
}
}
