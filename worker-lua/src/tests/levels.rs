//! What ends with a level, and what the next one finds.

use shm_protocol::sound::ToAudio;

use super::stage::{Setting, Stage};
use super::*;

const VISITOR: &str =
    "print('boot', Visits, file.Read('visits.txt'), cookie and cookie.GetString('visit'))
    Visits = 1
    local window, log = vgui.Create('EditablePanel'), file.Open('visits.txt', 'ab', 'DATA')
    window:MakePopup()
    function window:OnRemove() print('window') end
    hook.Add('ShutDown', 'visitor', function()
        print('shut down', window:IsValid(), LocalPlayer():IsValid())
        log:Write('x')
    end)
    -- Each change puts off the timer that would save it.
    hook.Add('Think', 'visitor', function() if cookie then cookie.Set('visit', 'kept') end end)";

#[test]
fn a_change_of_map_shuts_scripts_down_saves_their_data_and_boots_them_afresh() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("lua/autorun")).unwrap();
    std::fs::write(folder.path().join("lua/autorun/visitor.lua"), VISITOR).unwrap();
    let base = Setting {
        addons: vec![folder.path().into()],
        has_map: true,
        has_server: true,
        ..Setting::default()
    };
    let games = base.clone().with_game().map(|it| (it, "kept"));
    for (setting, cookie) in [(base, "nil")].into_iter().chain(games) {
        let mut stage = Stage::new(&setting);
        stage.tell_server("practice_changelevel practice");
        let is_visitors = |line: &&String| {
            let starts = ["boot", "window", "shut down"];
            starts.iter().any(|it| line.starts_with(it))
        };
        let said =
            |stage: &Stage| Vec::from_iter(stage.printed.iter().filter(is_visitors).cloned());
        for _ in 0..3000 {
            if said(&stage).len() < 4 {
                stage.frame();
            }
        }
        let again = format!("boot\tnil\tx\t{cookie}");
        let expected = [
            "boot\tnil\tnil\tnil",
            "shut down\ttrue\ttrue",
            "window",
            &again,
        ];
        assert_eq!(said(&stage), expected);
    }
}

#[test]
fn leaving_silences_scripts_and_takes_their_window_and_models_away() {
    let source =
        "CreateSound(LocalPlayer(), 'loop.wav'):Play() vgui.Create('EditablePanel'):MakePopup()
        ClientsideModel('models/error.mdl')";
    let mut realm = Realm::with_addon(&[("autorun/a.lua", source)]);
    realm.frames(2);
    assert!(realm.game.desktop.shows_cursor());
    realm.game.leave(&mut realm.scripts);
    assert!(!realm.game.desktop.shows_cursor() && realm.game.entities().is_none());
    let last = realm.game.outbox.audio.last();
    assert!(matches!(last, Some(ToAudio::Reset { .. })), "{last:?}");
}

#[test]
fn a_maps_pakfile_goes_even_if_the_next_map_is_absent() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("one.bsp");
    std::fs::write(
        &path,
        fixtures::map::Map::new(&[("readme", "packed")]).file(),
    )
    .unwrap();
    let vfs = Vfs::open(&MountTable::default());
    vfs.open_map(path.to_str().unwrap()).unwrap();
    assert!(vfs.exists("readme"));
    assert!(crate::realm::open_map(&vfs, "absent").is_err());
    assert!(!vfs.exists("readme"));
}
