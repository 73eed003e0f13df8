// A world: what collides with what, its steps, and its rays.

struct Impact {
    uint32 bodies[2];
    Float3 position, normal;
    float speed;
};

struct Hit {
    uint32 body;
    float fraction;
    Float3 normal;
};

enum : ObjectLayer { MAP, PROP, DEBRIS, GHOST };

// The map has a tree of its own, which is seldom rebuilt.
struct Layers final : BroadPhaseLayerInterface, ObjectVsBroadPhaseLayerFilter, ObjectLayerPairFilter {
    uint GetNumBroadPhaseLayers() const override { return 2; }
    BroadPhaseLayer GetBroadPhaseLayer(ObjectLayer layer) const override { return BroadPhaseLayer(layer != MAP); }
    const char *GetBroadPhaseLayerName(BroadPhaseLayer) const override { return ""; }
    bool ShouldCollide(ObjectLayer layer, BroadPhaseLayer) const override { return layer != GHOST; }
    bool ShouldCollide(ObjectLayer a, ObjectLayer b) const override { return a != GHOST && b != GHOST; }
};

// A body's subgroup is its id. The owner of the world decides.
struct Pairs final : GroupFilter {
    bool (*collide)(const void *, uint32, uint32) = nullptr;
    const void *judge = nullptr;
    bool CanCollide(const CollisionGroup &a, const CollisionGroup &b) const override {
        return collide(judge, a.GetSubGroupID(), b.GetSubGroupID());
    }
};

// Jolt's own arena aborts when it is full. This one goes on in the heap.
struct Scratch final : TempAllocator {
    TempAllocatorImpl arena;
    TempAllocatorMalloc heap;
    uint64 room;
    Array<bool> is_in_arena;
    explicit Scratch(uint size) : arena(size), room(size) {}
    void *Allocate(uint size) override {
        if (size == 0) return nullptr;
        uint64 taken = AlignUp(uint64(size), JPH_RVECTOR_ALIGNMENT);
        is_in_arena.push_back(taken <= room);
        if (taken > room) return heap.Allocate(size);
        room -= taken;
        return arena.Allocate(size);
    }
    void Free(void *block, uint size) override {
        if (block == nullptr) return;
        bool was_in_arena = is_in_arena.back();
        is_in_arena.pop_back();
        if (!was_in_arena) return heap.Free(block, size);
        room += AlignUp(uint64(size), JPH_RVECTOR_ALIGNMENT);
        arena.Free(block, size);
    }
};

struct World final : ContactListener {
    Layers layers;
    Ref<Pairs> pairs = new Pairs;
    Scratch scratch;
    JobSystemSingleThreaded jobs{cMaxPhysicsJobs};
    PhysicsSystem system;
    StaticArray<Impact, 128> impacts;
    uint changes = 0;

    World(uint bodies, uint contacts) : scratch(contacts * 1024 + (1 << 20)) {
        system.Init(bodies, 1, contacts * 2, contacts, layers, layers, layers);
        PhysicsSettings settings;
        settings.mPenetrationSlop = 0.005f;
        settings.mUseLargeIslandSplitter = false;
        system.SetPhysicsSettings(settings);
        system.SetContactListener(this);
        system.SetCombineRestitution([](const Body &a, const SubShapeID &, const Body &b, const SubShapeID &) {
            return min(a.GetRestitution() * b.GetRestitution(), 1.0f);
        });
    }

    BodyInterface &bodies() { return system.GetBodyInterfaceNoLock(); }

    Body &body(uint32 id) {
        Body *found = system.GetBodyLockInterfaceNoLock().TryGetBody(BodyID(id));
        return found ? *found : Body::sFixedToWorld;
    }

    // A tree that is changed and never rebuilt grows deep, and in the end runs out of nodes.
    void note_change() {
        if (++changes % 64 == 0) system.OptimizeBroadPhase();
    }

    void OnContactAdded(const Body &a, const Body &b, const ContactManifold &contact, ContactSettings &) override {
        Vec3 at = contact.GetWorldSpaceContactPointOn1(0);
        float speed = (a.GetPointVelocity(at) - b.GetPointVelocity(at)).Dot(contact.mWorldSpaceNormal);
        if (speed > 0.5f && impacts.size() < impacts.capacity())
            impacts.push_back({{a.GetID().GetIndexAndSequenceNumber(), b.GetID().GetIndexAndSequenceNumber()},
                               units(at), plain(contact.mWorldSpaceNormal), speed / METRES});
    }
};

struct Things final : ObjectLayerFilter {
    bool ShouldCollide(ObjectLayer layer) const override { return layer == PROP || layer == DEBRIS; }
};

extern "C" {

World *physics_world(uint32 bodies, uint32 contacts) { return new World(bodies, contacts); }

void physics_end(World *world) { delete world; }

const Impact *physics_step(World *world, float seconds, Float3 gravity, bool (*collide)(const void *, uint32, uint32),
                           const void *judge, uint32 *count) {
    world->impacts.clear();
    world->pairs->collide = collide;
    world->pairs->judge = judge;
    world->system.SetGravity(metres(gravity));
    world->system.Update(seconds, 1, &world->scratch, &world->jobs);
    *count = world->impacts.size();
    return world->impacts.data();
}

const BodyID *physics_awake(World *world, uint32 *count) {
    *count = world->system.GetNumActiveBodies(EBodyType::RigidBody);
    return world->system.GetActiveBodiesUnsafe(EBodyType::RigidBody);
}

bool physics_ray(World *world, Float3 from, Float3 to, Hit *out) {
    RRayCast ray{metres(from), metres(to) - metres(from)};
    RayCastResult hit;
    if (!world->system.GetNarrowPhaseQueryNoLock().CastRay(ray, hit, {}, Things())) return false;
    uint32 id = hit.mBodyID.GetIndexAndSequenceNumber();
    Vec3 normal = world->body(id).GetWorldSpaceSurfaceNormal(hit.mSubShapeID2, ray.GetPointOnRay(hit.mFraction));
    *out = {id, hit.mFraction, plain(normal)};
    return true;
}
}
