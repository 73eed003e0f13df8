//! What panels draw, what input they keep from the game, and how bad ones end.

use shm_protocol::input::{Input, Request};
use tier::keys::Key;

use super::*;

const WINDOW: &str = "Window = vgui.Create('EditablePanel') Window:SetPos(100, 50) Window:SetSize(40, 30) Window:MakePopup() ";

fn with_window(rest: &str) -> Realm {
    Realm::with_addon(&[("autorun/window.lua", &format!("{WINDOW}{rest}"))])
}

/// Whether a panel takes the press.
fn takes(realm: &mut Realm, key: &str) -> bool {
    let key = Key::from_name(key).unwrap();
    let [took, kept_release] = [true, false]
        .map(|down| (realm.game).offer_to_panels(&Input::Key(key, down), &mut realm.scripts));
    assert!(!kept_release);
    took
}

#[test]
fn drawing_is_moved_cut_and_faded_by_its_panels() {
    let mut realm = with_window(
        "Window:SetAlpha(128)
        local label = vgui.Create('Label', Window) label:SetPos(30, 10) label:SetText('wide')
        function label:Paint() surface.SetDrawColor(1, 2, 3) surface.DrawRect(-5, -5, 99, 99) end",
    );
    let drawn = realm.hud();
    let [.., Draw::Rect { rect, color }, Draw::CutText { text, .. }] = &drawn[..] else {
        panic!("{drawn:?}");
    };
    assert_eq!(
        (rect.origin.to_array(), rect.size.to_array()),
        ([130.0, 60.0], [10.0, 20.0])
    );
    assert_eq!((*color, text.1), ([1, 2, 3, 128], *rect));
}

#[test]
fn a_window_takes_keys_and_clicks_unless_they_are_for_the_world() {
    let mut realm = with_window("");
    (realm.game).offer_to_panels(&Input::Cursor([110.0, 60.0].into()), &mut realm.scripts);
    assert!(takes(&mut realm, "w") && takes(&mut realm, "mouse1"));
    realm.command(&[
        "lua_run_cl",
        "Window:SetKeyboardInputEnabled(false) Window:SetWorldClicker(true)",
    ]);
    assert!(!takes(&mut realm, "w") && !takes(&mut realm, "mouse1"));
    assert!(realm.game.desktop.is_world_clicking);
    realm.command(&[
        "lua_run_cl",
        "hook.Add('PreventScreenClicks', '', function() return true end)",
    ]);
    assert!(takes(&mut realm, "mouse1") && takes(&mut realm, "escape"));
    realm.frames(2);
    assert!((realm.game.desktop.take_requests()).any(|it| it == Request::OpenConsole));
}

#[test]
fn a_script_that_hangs_in_a_panel_loses_its_window_and_the_players_input() {
    for callback in ["Paint", "Think", "PerformLayout", "OnCursorEntered"] {
        let hang = "input.SetCursorPos(110, 60) function Window:NAME() while true do end end";
        let mut realm = with_window(&hang.replace("NAME", callback));
        realm.frames(3);
        assert!(
            !realm.game.desktop.shows_cursor() && !takes(&mut realm, "w"),
            "{callback}"
        );
    }
}

#[test]
fn callbacks_that_feed_on_each_other_come_to_an_end() {
    for script in [
        "function Window:OnSizeChanged(w) self:SetSize(w + 1, 9) end Window:SetSize(1, 1)",
        "local function more(self) local it = vgui.Create('Panel') it.PerformLayout = more it:InvalidateLayout(true) end more()",
        "local function more() local it = vgui.Create('Panel') it.OnRemove = more it:Remove() end more()",
        "local other = vgui.Create('Panel') function other:OnChildAdded(it) it:SetParent(Window) end
        function Window:OnChildAdded(it) it:SetParent(other) end vgui.Create('Panel', Window)",
        "local function more() local it = vgui.Create('Panel') it.Paint = more it:SetPaintedManually(true) it:PaintManual() end Window.Paint = more",
    ] {
        // The limits on nesting must end these, however slow the machine: the watchdog is not to.
        let mut realm = with_window("hook.Add('Think', '', function() print('alive') end)");
        realm.set("lua_watchdog_ms", "60000");
        realm.set("lua_load_watchdog_ms", "60000");
        realm.command(&["lua_run_cl", script]);
        realm.frames(2);
        let said = output();
        assert!(!said.concat().contains("was stopped"), "{script}: {said:?}");
        realm.frames(1);
        assert_eq!(output(), ["alive"], "{script}");
    }
}

#[test]
fn scripts_know_of_the_focus_and_can_ask_for_attention() {
    let mut realm = Realm::with_addon(&[]);
    for has_focus in [false, true] {
        realm.game.input(Input::Focus(has_focus));
        realm.command(&[
            "lua_run_cl",
            "print(system.HasFocus()) system.FlashWindow()",
        ]);
        assert_eq!(output(), [has_focus.to_string()]);
    }
    assert!((realm.game.desktop.take_requests()).any(|it| it == Request::Flash));
}

#[test]
fn a_caption_shows_without_its_tags_for_its_time_and_only_if_wanted() {
    let mut realm = Realm::with_addon(&[("autorun/none.lua", "")]);
    let shows = |realm: &mut Realm| format!("{:?}", realm.hud()).contains("\"Hello there\"");
    let add = "gui.AddCaption('<clr:9,9,9>Hello <I>there', 0.2)";
    realm.command(&["lua_run_cl", add]);
    assert!(!shows(&mut realm));
    let wanted = format!("GetConVar('closecaption'):SetInt(1) {add}");
    realm.command(&["lua_run_cl", &wanted]);
    assert!(shows(&mut realm));
    realm.frames(20);
    assert!(!shows(&mut realm));
}

#[test]
fn links_are_underlined_unless_they_are_given_a_plain_font() {
    let mut realm = with_window(
        "Text = vgui.Create('RichText', Window) Text:InsertClickableTextStart('x') Text:AppendText('link')",
    );
    let underlined = realm.hud().len();
    realm.command(&["lua_run_cl", "Text:SetUnderlineFont('Default')"]);
    assert_eq!(realm.hud().len(), underlined - 1);
}
