//! What well-known addons need of their server merely to load, when they are mounted.

use anyhow::Result;

use super::client::Client;
use super::level::Level;
use super::{Server, wiremod};

/// A file of each addon, and the net messages that its client starts.
const STARTED: [(&str, &[&str]); 2] = [
    (wiremod::LOADER, &wiremod::REQUESTS),
    (
        "lua/pac3/core/client/init.lua",
        &[
            "pac_in_editor",
            "pac_in_editor_posang",
            "pac_request_blocked_parts",
            "pac_request_sv_cvars",
            "pac_signal_player_combat_consent",
            "pac_submit",
            "pac_update_playerfilter",
        ],
    ),
];
/// Console commands that need no answer.
pub(super) const REMARKS: [&str; 7] = [
    "_xgui",
    "egp_scrwh",
    "pac_in_editor",
    "ulib_cl_ready",
    "wire_expression2_event",
    "wire_expression2_friend_status",
    "wire_expression2_sendfunctions",
];
const ULIB: &str = "lua/ulib/cl_init.lua";
const ULIB_RANKS: &str = "if not ULib or next(ULib.ucl.authed) then return end local all = {} \
    for _, it in ipairs(player.GetAll()) do all[it:UniqueID()] = {allow = {}, deny = {}} end \
    ULib.ucl.initClientUCL(all, {user = {allow = {}}})";

impl Server {
    /// For a new level.
    pub(super) fn expect_addons(&mut self) -> Result<()> {
        let mounted = STARTED.into_iter().filter(|it| self.vfs.exists(it.0));
        for name in mounted.flat_map(|it| it.1) {
            self.level.tables.network_string(name)?;
        }
        Ok(())
    }
}

impl Client {
    /// ULX's menus fail unless the player has a rank by the time they enter.
    pub(super) fn rank_players(&mut self, level: &Level) {
        if level.has_file(ULIB) {
            self.send_lua(ULIB_RANKS);
        }
    }
}
