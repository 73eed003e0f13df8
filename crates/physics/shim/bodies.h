// Rigid bodies.

struct Properties {
    float mass, inertia_scale;
    // Replaces what the shape gives, unless it is zero. In kilogram square metres.
    Float3 inertia;
    float friction, elasticity, damping, rotation_damping, gravity, speed_limit, spin_limit;
    uint8 motion, layer;
};

struct State {
    Pose pose;
    Float3 velocity, spin, center_of_mass, inertia;
    bool is_awake;
};

static void wake_around(World *world, const Body &body) {
    AABox box = body.GetWorldSpaceBounds();
    box.ExpandBy(Vec3::sReplicate(0.05f));
    world->bodies().ActivateBodiesInAABox(box, {}, Things());
}

// A thin or flat shape has next to no inertia about some axis, which no solver survives.
static void weigh(Body &body, const Properties &properties) {
    MassProperties natural = body.GetShape()->GetMassProperties();
    Mat44 axes;
    Vec3 moments;
    if (!(natural.mMass > 1e-6f) || !natural.DecomposePrincipalMomentsOfInertia(axes, moments) || moments.IsNaN()) {
        axes = Mat44::sIdentity();
        moments = Vec3::sReplicate(body.GetShape()->GetLocalBounds().GetSize().LengthSq() / 18);
        natural.mMass = 1;
    }
    moments *= properties.mass / natural.mMass * properties.inertia_scale;
    if (Vec3(properties.inertia).ReduceMin() > 0) {
        axes = Mat44::sIdentity();
        moments = Vec3(properties.inertia);
    }
    moments = Vec3::sMax(moments, Vec3::sReplicate(max(moments.ReduceMax() * 0.05f, properties.mass * 1e-4f)));
    MotionProperties *motion = body.GetMotionPropertiesUnchecked();
    motion->SetInverseMass(1 / properties.mass);
    motion->SetInverseInertia(moments.Reciprocal(), axes.GetQuaternion().Normalized());
}

extern "C" {

void physics_configure(World *world, uint32 id, const Properties *properties) {
    Body &body = world->body(id);
    body.SetFriction(properties->friction);
    body.SetRestitution(properties->elasticity);
    MotionProperties *motion = body.GetMotionPropertiesUnchecked();
    if (motion == nullptr) return;
    weigh(body, *properties);
    motion->SetLinearDamping(properties->damping);
    motion->SetAngularDamping(properties->rotation_damping);
    motion->SetGravityFactor(properties->gravity);
    motion->SetMaxLinearVelocity(properties->speed_limit * METRES);
    motion->SetMaxAngularVelocity(properties->spin_limit);
    world->bodies().SetMotionType(body.GetID(), EMotionType(properties->motion), EActivation::DontActivate);
    if (body.GetObjectLayer() != properties->layer) wake_around(world, body);
    world->bodies().SetObjectLayer(body.GetID(), properties->layer);
}

// It starts asleep. Returns all ones if the world is full.
uint32 physics_add(World *world, const Shape *shape, const Pose *pose, const Properties *properties) {
    BodyCreationSettings settings(shape, metres(pose->position), turn(*pose), EMotionType::Static, properties->layer);
    settings.mAllowDynamicOrKinematic = properties->layer != MAP;
    settings.mMotionQuality = EMotionQuality::LinearCast;
    settings.mOverrideMassProperties = EOverrideMassProperties::MassAndInertiaProvided;
    settings.mMassPropertiesOverride.SetMassAndInertiaOfSolidBox(Vec3::sReplicate(1), 1);
    Body *body = world->bodies().CreateBody(settings);
    if (body == nullptr) return BodyID::cInvalidBodyID;
    uint32 id = body->GetID().GetIndexAndSequenceNumber();
    body->SetCollisionGroup(CollisionGroup(world->pairs, 0, id));
    world->bodies().AddBody(body->GetID(), EActivation::DontActivate);
    physics_configure(world, id, properties);
    world->note_change();
    return id;
}

void physics_remove(World *world, uint32 id) {
    wake_around(world, world->body(id));
    world->bodies().RemoveBody(BodyID(id));
    world->bodies().DestroyBody(BodyID(id));
    world->note_change();
}

void physics_state(World *world, uint32 id, State *out) {
    const Body &body = world->body(id);
    Quat turn = body.GetRotation();
    const MotionProperties *motion = body.GetMotionPropertiesUnchecked();
    Vec3 inertia = motion ? motion->GetLocalSpaceInverseInertiaUnchecked().Inversed3x3().GetDiagonal3() : Vec3::sZero();
    *out = {{units(body.GetPosition()), {turn.GetX(), turn.GetY(), turn.GetZ(), turn.GetW()}},
            units(body.GetLinearVelocity()), plain(body.GetAngularVelocity()), units(body.GetCenterOfMassPosition()),
            plain(inertia), body.IsActive()};
}

void physics_place(World *world, uint32 id, const Pose *pose, bool wakes_others) {
    if (wakes_others) wake_around(world, world->body(id));
    world->bodies().SetPositionAndRotation(BodyID(id), metres(pose->position), turn(*pose), EActivation::DontActivate);
}

void physics_wake(World *world, uint32 id, bool is_awake) {
    Body &body = world->body(id);
    if (body.IsStatic()) return;
    if (!is_awake) return world->bodies().DeactivateBody(body.GetID());
    world->bodies().ActivateBody(body.GetID());
    body.ResetSleepTimer();
}

// The functions below take a body that is not frozen.

void physics_move(World *world, uint32 id, Float3 velocity, Float3 spin) {
    world->body(id).SetLinearVelocityClamped(metres(velocity));
    world->body(id).SetAngularVelocityClamped(Vec3(spin));
}

// The changes of velocity and spin that an impulse and an angular impulse would make.
void physics_response(World *world, uint32 id, Float3 *impulse, Float3 *angular) {
    const Body &body = world->body(id);
    const MotionProperties *motion = body.GetMotionPropertiesUnchecked();
    *impulse = plain(Vec3(*impulse) * motion->GetInverseMassUnchecked());
    *angular = plain(motion->MultiplyWorldSpaceInverseInertiaByVector(body.GetRotation(), Vec3(*angular) * Square(METRES)));
}

void physics_float(World *world, uint32 id, float surface, float buoyancy, float seconds) {
    world->body(id).ApplyBuoyancyImpulse(Vec3(0, 0, surface * METRES), Vec3::sAxisZ(), buoyancy, 1.0f, 0.3f,
                                         Vec3::sZero(), world->system.GetGravity(), seconds);
    MotionProperties *motion = world->body(id).GetMotionPropertiesUnchecked();
    motion->ClampLinearVelocity();
    motion->ClampAngularVelocity();
}

// Calls `take` with each other body that this one is well inside.
void physics_overlaps(World *world, uint32 id, void (*take)(void *, uint32), void *taker) {
    const Body &body = world->body(id);
    AllHitCollisionCollector<CollideShapeCollector> hits;
    world->system.GetNarrowPhaseQueryNoLock().CollideShape(body.GetShape(), Vec3::sReplicate(1), body.GetCenterOfMassTransform(),
                                                           {}, Vec3::sZero(), hits, {}, {}, IgnoreSingleBodyFilter(body.GetID()));
    for (const CollideShapeResult &hit : hits.mHits)
        if (hit.mPenetrationDepth > 0.01f) take(taker, hit.mBodyID2.GetIndexAndSequenceNumber());
}
}
