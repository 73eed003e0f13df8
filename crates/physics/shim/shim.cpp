// What joltc-sys does not bind, as C functions. src/jolt.rs declares the same records.
//
// Callers use Source's units, pass only finite numbers and live ids, and keep to one thread.
// The parts are one translation unit because Jolt's headers are slow to compile.

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollideShape.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Constraints/DistanceConstraint.h>
#include <Jolt/Physics/Constraints/SixDOFConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

using namespace JPH;

// Jolt's tolerances are in metres.
constexpr float METRES = 0.0254f;

struct Pose {
    Float3 position;
    float rotation[4];
};

static Vec3 metres(Float3 units) { return Vec3(units) * METRES; }

static Float3 plain(Vec3 value) { return {value.GetX(), value.GetY(), value.GetZ()}; }

static Float3 units(Vec3 metres) { return plain(metres / METRES); }

static Quat turn(const Pose &pose) {
    return Quat(pose.rotation[0], pose.rotation[1], pose.rotation[2], pose.rotation[3]).Normalized();
}

extern "C" bool physics_start() {
    if (!VerifyJoltVersionID()) return false;
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    return true;
}

#include "shapes.h"
#include "world.h"

#include "bodies.h"
#include "joints.h"
