//! A model that breaks. None of ours does, so the practice crate is given pieces.

use super::lua_files::run;
use super::stage::{Setting, Stage};

const PIECES: &str = r#"
    break { "model" "practice/ball" "fadetime" "1" }
    break { "model" "practice/barrel" "fadetime" "0" }
    break { "model" "absent" }"#;

const SCRIPT: &str = r#"
    local whole = ClientsideModel("models/practice/crate.mdl")
    whole:SetPos(Vector(0, 0, 100))
    local function gibs() return ents.FindByClass("class C_Gib") end
    whole:GibBreakClient(Vector(0, 0, 300))
    test.equal(#gibs(), 2)
    local ball, barrel = unpack(gibs())
    test.equal(ball:GetModel() .. " " .. barrel:GetModel(), "models/practice/ball.mdl models/practice/barrel.mdl")
    test.wait(function() return barrel:GetPos().z > 130 end)
    test.wait(function() return not ball:IsValid() end)
    test.wait(function() return barrel:GetPhysicsObject():IsAsleep() end)
    test.equal(barrel:GetColor().a, 255)
    assert(barrel:GetPos().z < 50 and barrel:GetPos().z > -1)

    test.console("cl_phys_props_max 2")
    whole:GibBreakClient(Vector())
    test.wait(function() return not barrel:IsValid() end)
    test.equal(#gibs(), 2)"#;

#[test]
fn gibs_fly_land_and_fade_by_their_time_or_their_number() {
    let mut setting = Setting {
        has_map: true,
        ..Setting::default()
    };
    let (folder, path) = (tempfile::tempdir().unwrap(), "models/practice/crate.phy");
    let mut file = vfs::Vfs::open(&setting.mounts())
        .read(path)
        .unwrap()
        .to_vec();
    file.pop_if(|end| *end == 0);
    file.extend(PIECES.bytes().chain([0]));
    std::fs::create_dir_all(folder.path().join("models/practice")).unwrap();
    std::fs::write(folder.path().join(path), file).unwrap();
    setting.addons.push(folder.path().into());
    run(&mut Stage::new(&setting), "gibs.lua", SCRIPT).unwrap();
}
