// Joints: a rope, or a shared point with limits on turning.

struct JointPlan {
    // All ones for the map.
    uint32 bodies[2];
    // In each body's own space.
    Pose frames[2];
    bool is_rope;
    // Radians about x, y and z of the first frame. A rope's lengths are in x.
    float min[3], max[3];
    // Newton metres.
    float friction[3];
};

extern "C" {

Constraint *physics_join(World *world, const JointPlan *plan) {
    Body &a = world->body(plan->bodies[0]), &b = world->body(plan->bodies[1]);
    Vec3 on_a = metres(plan->frames[0].position) - a.GetShape()->GetCenterOfMass();
    Vec3 on_b = metres(plan->frames[1].position) - b.GetShape()->GetCenterOfMass();
    Constraint *joint;
    if (plan->is_rope) {
        DistanceConstraintSettings rope;
        rope.mSpace = EConstraintSpace::LocalToBodyCOM;
        rope.mPoint1 = on_a;
        rope.mPoint2 = on_b;
        rope.mMinDistance = plan->min[0] * METRES;
        rope.mMaxDistance = plan->max[0] * METRES;
        joint = rope.Create(a, b);
    } else {
        SixDOFConstraintSettings pivot;
        pivot.mSpace = EConstraintSpace::LocalToBodyCOM;
        pivot.mSwingType = ESwingType::Pyramid;
        pivot.mPosition1 = on_a;
        pivot.mPosition2 = on_b;
        pivot.mAxisX1 = turn(plan->frames[0]).RotateAxisX();
        pivot.mAxisY1 = turn(plan->frames[0]).RotateAxisY();
        pivot.mAxisX2 = turn(plan->frames[1]).RotateAxisX();
        pivot.mAxisY2 = turn(plan->frames[1]).RotateAxisY();
        for (int axis = 0; axis < 3; axis++) {
            pivot.MakeFixedAxis(SixDOFConstraintSettings::EAxis(axis));
            pivot.SetLimitedAxis(SixDOFConstraintSettings::EAxis(axis + 3), plan->min[axis], plan->max[axis]);
            pivot.mMaxFriction[axis + 3] = plan->friction[axis];
        }
        // Chains of joints need more passes than contacts do.
        pivot.mNumVelocityStepsOverride = 20;
        pivot.mNumPositionStepsOverride = 8;
        joint = pivot.Create(a, b);
    }
    world->system.AddConstraint(joint);
    return joint;
}

void physics_part(World *world, Constraint *joint) { world->system.RemoveConstraint(joint); }

// The impulse that held it together in the last step.
float physics_strain(const Constraint *joint) {
    if (joint->GetSubType() == EConstraintSubType::Distance)
        return abs(static_cast<const DistanceConstraint *>(joint)->GetTotalLambdaPosition()) / METRES;
    return static_cast<const SixDOFConstraint *>(joint)->GetTotalLambdaPosition().Length() / METRES;
}
}
