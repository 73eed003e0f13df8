//! Every built-in convar: its default, its limits and who may set it.

use super::{Declaration, Flags};
use crate::privilege::Allowed;

#[rustfmt::skip]
pub const BUILT_IN: &[Declaration] = &[
    // The player, as servers see them.
    text("name", "Player", "Your name in the game").saved().userinfo(),
    text("password", "", "The password for the next server you join").with(Flags::PRIVATE),
    number("rate", "196608", 1000.0, 1_048_576.0, "Bytes a second that the server may send").saved().userinfo(),
    number("cl_updaterate", "66", 10.0, 200.0, "Snapshots a second to ask for").saved().userinfo(),
    number("cl_cmdrate", "66", 10.0, 200.0, "Command packets a second").saved().userinfo(),
    number("cl_interp", "0.1", 0.0, 0.5, "Seconds by which other entities are shown late").saved().userinfo(),
    switch("cl_predict", "1", "Move at once, without waiting for the server").userinfo(),
    number("cl_timeout", "30", 1.0, 600.0, "Seconds of silence after which a server is left").saved(),
    // Downloads.
    switch("cl_allowdownload", "1", "Download what a server offers and you lack").saved(),
    text("cl_downloadfilter", "all", "What to download: all, nosounds, mapsonly or none").saved(),
    switch("cl_checkmap", "1", "Fetch the server's version of a map if yours differs").saved(),
    number("cl_download_parallel", "8", 1.0, 32.0, "Files to fetch from a web server at once").saved(),
    number("cl_download_file_mb", "1024", 1.0, 4000.0, "The largest file to download, packed or unpacked").saved(),
    number("cl_download_server_mb", "8192", 1.0, 1e6, "The most to download from a server in one visit").saved(),
    number("cl_download_cache_mb", "32768", 0.0, 1e7, "Downloads to keep; the longest unused go first").saved(),
    text("cl_download_dns", "", "Name servers for downloads, if not the system's").saved().only(Allowed::OUTSIDE),
    // Loading.
    number("mat_texture_budget_mb", "2048", 16.0, 65_536.0, "Video memory for textures; beyond it, they lose their largest mips").saved(),
    switch("mat_streaming", "1", "Give that memory to what is near; 0 shrinks the largest textures wherever they are").saved(),
    number("cache_assets_mb", "4096", 0.0, 1e6, "Disk space for processed meshes, textures and impostors; 0 keeps none").saved(),
    number("cache_lua_mb", "512", 0.0, 1e6, "Disk space for servers' Lua files, and as much again for them preprocessed; 0 keeps none").saved(),
    number("cache_shaders_mb", "1024", 0.0, 1e6, "Disk space for the driver's compiled pipelines; 0 keeps none").saved(),
    number("cache_indexes_mb", "16384", 0.0, 1e6, "Disk space for archives' indexes and unpacked addons; 0 keeps none").saved(),
    // The protocol, for a server that this client does not know.
    text("net_version", "", "The game version to tell servers, in place of the one they state"),
    text("net_sendtable_crc", "", "The send-table CRC to tell servers, in place of that of the tables in use"),
    text("net_dialect", "", "Changes to the protocol's layout, as in `gmod2023 prefetch_bits=13`"),
    // The server browser.
    text("browser_lan", "255.255.255.255:27015-27020", "Where the LAN list calls for servers: IP:PORT or IP:FIRST-LAST, with spaces between").saved().with(Flags::PRIVATE),
    number("browser_rate", "200", 1.0, 1000.0, "Servers to ask in a second; lower it if your router loses replies").saved(),
    number("browser_history", "100", 0.0, 1000.0, "Joined servers to remember; 0 adds none").saved(),
    // Steam.
    switch("steam_lan", "0", "Join servers on your own network even if Steam is absent").saved(),
    text("steam_identity", "server", "Whom a ticket is bound to: server or none").saved(),
    number("steam_timeout", "20", 1.0, 600.0, "Seconds of silence after which the Steam helper is given up").saved(),
    number("steam_workshop_limit_mb", "16384", 0.0, 1e7, "The most to download from the Workshop in one visit").saved(),
    // Input and view.
    number("sensitivity", "3", 0.0001, 1000.0, "Mouse sensitivity").saved(),
    number("m_yaw", "0.022", -1.0, 1.0, "Degrees of yaw for each mouse count").saved(),
    number("m_pitch", "0.022", -1.0, 1.0, "Degrees of pitch for each mouse count; negative inverts").saved(),
    number("fov_desired", "90", 50.0, 120.0, "Horizontal field of view on a 4:3 screen").saved().userinfo(),
    number("fps_max", "300", 0.0, 1000.0, "Frames a second at most; 0 for no limit").saved(),
    number("cam_idealdist", "150", 30.0, 1000.0, "How far behind the player the camera is after thirdperson").saved().or(Allowed::GAME_REALM),
    switch("cl_showfps", "0", "Show the frame rate").saved().or(Allowed::GAME_REALM),
    switch("cl_showpos", "0", "Show position, angles and speed").saved().or(Allowed::GAME_REALM),
    switch("replay_hud", "1", "Show the position in a replay").saved(),
    switch("cl_drawhud", "1", "Draw the HUD").or(Allowed::GAME_REALM),
    // Physics.
    number("g_ragdoll_maxcount", "32", 0.0, 128.0, "Ragdolls that the client simulates before the oldest fade").saved().or(Allowed::GAME_REALM),
    number("g_ragdoll_fadespeed", "600", 1.0, 100_000.0, "Alpha that a fading ragdoll or gib loses in a second").or(Allowed::GAME_REALM),
    number("cl_phys_props_max", "300", 0.0, 1024.0, "Gibs before the oldest fade").saved().or(Allowed::GAME_REALM),
    // Weapons and the HUD.
    switch("crosshair", "1", "Draw the crosshair").saved().or(Allowed::GAME_REALM),
    switch("hud_fastswitch", "0", "Switch weapons at once, without the selection").saved().or(Allowed::GAME_REALM),
    number("net_graph", "0", 0.0, 4.0, "1 shows the frame rate and the connection, and more adds a graph").saved().or(Allowed::GAME_REALM),
    switch("r_drawviewmodel", "1", "Draw the weapon in your hands").or(Allowed::GAME_REALM),
    number("viewmodel_fov", "54", 20.0, 140.0, "The field of view of a weapon that sets none").saved().or(Allowed::GAME_REALM),
    switch("physgun_drawbeams", "1", "Draw the beams of physics guns").saved().or(Allowed::GAME_REALM),
    number("physgun_wheelspeed", "10", -1000.0, 1000.0, "Units that a notch of the wheel pushes what the physics gun holds").saved().userinfo().or(Allowed::GAME_REALM),
    number("physgun_rotation_sensitivity", "0.05", 0.0, 10.0, "Degrees that a mouse count turns what the physics gun holds").saved().userinfo().or(Allowed::GAME_REALM),
    number("gm_snapangles", "45", 0.0, 180.0, "The step of that turning while +speed is held").saved().userinfo().or(Allowed::GAME_REALM),
    // Graphics. `presets.rs` has each preset's values.
    text("r_preset", "modern", "classic, low or modern: sets every effect at once").saved(),
    number("mat_forceaniso", "-1", -1.0, 16.0, "Anisotropic filtering, up to 16; -1 is 16 on a GPU and none in software").saved(),
    number("mat_hdr_level", "2", 0.0, 2.0, "2 takes a map's HDR light, sky and cubemaps where it has them").saved(),
    switch("r_pixel_lighting", "1", "Light every model at each pixel, not only those with bump maps").saved(),
    number("r_antialias", "1", 0.0, 2.0, "Smooth edges: 0 not at all, 1 with SMAA, 2 with TAA").saved(),
    switch("r_autoexposure", "1", "Adapt a little to dark and bright places").saved(),
    number("r_exposure", "1", 0.25, 4.0, "Brightness of the world, without the HUD").saved(),
    switch("r_tonemap", "1", "Roll highlights off instead of clipping them").saved(),
    number("r_bloom", "1", 0.0, 4.0, "Strength of the glow around what is brighter than white").saved(),
    number("r_ssao", "1", 0.0, 2.0, "Strength of the shade in corners and under props").saved(),
    number("r_shadows", "3", 0.0, 3.0, "Shadow maps for the sun: 0 for no shadows, 3 for the sharpest").saved(),
    number("r_shadow_distance", "2400", 256.0, 8192.0, "How far away props and players still cast shadows").saved(),
    switch("r_water_reflection", "1", "Mirror the world in water that asks for it; 0 uses the cubemap").saved(),
    switch("r_water_ssr", "1", "Reflect what is on screen in water").saved(),
    switch("mat_fullscreen", "0", "Fill the screen; Alt+Enter toggles it").saved(),
    // The menu.
    number("menu_scale", "1", 0.5, 2.0, "The size of the menu, which also follows the window's").saved(),
    switch("menu_welcomed", "0", "Whether the first run's page has been seen").saved(),
    // Rendering and sound.
    switch("mat_vsync", "1", "Wait for the display between frames").saved(),
    switch("r_interest", "1", "Skip what cannot be seen; 0 draws everything, for comparison"),
    switch("r_batch", "1", "Merge sleeping props into static batches, and have the GPU choose the instances to draw").saved(),
    number("r_occluders", "12", 0.0, 64.0, "How many of the map's walls hide what is behind them, with or without vis").saved(),
    number("r_min_size", "3", 0.0, 64.0, "Models fewer pixels across than this are not drawn").saved(),
    number("r_impostor_size", "16", 0.0, 64.0, "Props fewer pixels across than this become impostors, and contraptions at twice as many").saved(),
    number("r_reflection_min_size", "8", 0.0, 256.0, "Models fewer pixels across than this are not mirrored in water").saved(),
    number("r_shadow_min_size", "8", 0.0, 256.0, "Models fewer pixels across than this cast no shadow in the sun").saved(),
    number("r_shadow_budget", "2000", 0.0, 100_000.0, "Models in the sun's shadow maps, past which the smallest lose their shadows; 0 for no limit").saved(),
    number("r_particle_budget", "4000", 0.0, 100_000.0, "Particles in a frame, past which the smallest systems fade away; 0 for no limit").saved(),
    number("r_rope_budget", "256", 0.0, 100_000.0, "Ropes in a frame, past which the thinnest fade away; 0 for no limit").saved(),
    number("r_relight_budget", "8", 0.0, 100_000.0, "Moving models that look up their light in a frame; 0 for no limit").saved(),
    number("r_motion_budget", "64", 0.0, 16384.0, "With more moving things than this, the unseen and the distant are placed less often").saved(),
    number("r_motion_error", "1", 0.0, 16.0, "Pixels by which such a thing may lag").saved(),
    number("r_animation_budget", "16", 0.0, 4096.0, "Models that are posed in every frame; the smaller ones take turns").saved(),
    number("r_scripted_budget", "256", 0.0, 16384.0, "Entities besides players that scripts draw in one view; the smallest are left out").saved(),
    number("mat_debug_view", "0", 0.0, 2.0, "1 shows the light without textures, and 2 how often each pixel is drawn"),
    text("mat_only", "", "Draw only the materials whose names have this text"),
    number("volume", "1", 0.0, 1.0, "Loudness of all sound").saved(),
    number("snd_musicvolume", "1", 0.0, 1.0, "Loudness of music").saved(),
    switch("voice_enable", "1", "Hear other players, and let +voicerecord open the microphone").saved(),
    number("voice_scale", "1", 0.0, 1.0, "Loudness of other players' voices").saved().or(Allowed::GAME_REALM),
    switch("voice_loopback", "0", "Have the server send your own voice back to you").userinfo(),
    // What scripts expect the engine to have.
    number("developer", "0", 0.0, 4.0, "Lets scripts show their debugging aids"),
    text("gmod_language", "en", "The language of the menu and of scripts' phrases, such as en or ru").saved().userinfo(),
    text("cl_playermodel", "kleiner", "The player model to ask servers for").saved().userinfo().or(Allowed::GAME_REALM),
    text("cl_defaultweapon", "weapon_physgun", "The weapon to hold on spawning").saved().userinfo().or(Allowed::GAME_REALM),
    switch("sv_cheats", "0", "Whether this server allows cheats").only(Allowed::SERVER),
    number("host_timescale", "1", 0.0, 100.0, "How fast this server's time runs").only(Allowed::SERVER),
    // Movement, which a server dictates.
    number("sv_gravity", "600", -100_000.0, 100_000.0, "Gravity, in units a second squared").or(Allowed::SERVER),
    number("sv_friction", "8", 0.0, 1000.0, "Ground friction").or(Allowed::SERVER),
    number("sv_stopspeed", "10", 0.0, 10_000.0, "The speed below which friction stops growing weaker").or(Allowed::SERVER),
    number("sv_accelerate", "10", 0.0, 100_000.0, "Acceleration on the ground").or(Allowed::SERVER),
    number("sv_airaccelerate", "10", 0.0, 100_000.0, "Acceleration in the air").or(Allowed::SERVER),
    number("sv_maxvelocity", "3500", 0.0, 100_000.0, "The highest speed along each axis").or(Allowed::SERVER),
    number("sv_noclipspeed", "5", 0.0, 1000.0, "How many times as fast noclip is as walking").or(Allowed::SERVER),
    number("sv_noclipaccelerate", "5", 0.0, 100_000.0, "Acceleration in noclip").or(Allowed::SERVER),
    number("sv_specspeed", "3", 0.0, 1000.0, "How many times as fast a spectator roams as they would walk").or(Allowed::SERVER),
    switch("sv_allowcslua", "0", "Whether this server allows lua_run_cl and your own addons' Lua").only(Allowed::SERVER),
    text("gamemode", "", "The gamemode to boot where no server sends one, if not sandbox"),
    // Limits on scripts and workers.
    number("lua_watchdog_ms", "2000", 10.0, 600_000.0, "CPU time that one script callback may take").saved(),
    number("lua_load_watchdog_ms", "15000", 10.0, 600_000.0, "CPU time that loading one script may take").saved(),
    number("lua_memory_limit_mb", "1024", 16.0, 4096.0, "Memory that a realm's scripts may hold").saved(),
    number("lua_guest_share", "0.25", 0.01, 1.0, "The part of the drawing budgets that any other realm gets; for chips, of memory and disk too").saved(),
    number("lua_guest_deadline_ms", "500", 1.0, 60_000.0, "How long another realm's answer to a hook holds").saved(),
    number("lua_chip_realms", "12", 0.0, 24.0, "How many owners' chips run at once; the most distant are paused").saved(),
    text("lua_blocked_owners", "", "The players whose chips and outfits are off; see owner_block").saved().or(Allowed::GAME_REALM),
    number("lua_data_quota_mb", "4096", 1.0, 1e6, "Disk space for scripts' files, and as much again for their database").saved(),
    switch("lua_http", "1", "Let scripts make web requests").saved(),
    switch("lua_http_local", "0", "Let them reach this machine and your own network too").only(Allowed::OUTSIDE),
    number("lua_http_mb", "64", 1.0, 1024.0, "The largest answer to a script's web request").saved(),
    number("r_script_memory_mb", "512", 1.0, 8192.0, "Video memory for a realm's render targets, meshes and materials").saved(),
    number("r_script_draws", "131072", 256.0, 1_048_576.0, "Drawing commands that a realm may give in one frame").saved(),
    number("r_script_vertices", "1048576", 1024.0, 4_194_304.0, "Vertices that a realm may draw in one frame").saved(),
    number("r_readback_timeout_ms", "3000", 1.0, 600_000.0, "How long a script waits for pixels from the renderer").saved(),
    switch("mat_stub", "0", "Give the GPU the world's draws without their triangles, to measure the processor's work alone"),
    switch("perf_rings", "0", "Count the CPU time of rings and wake-ups in the status, at a small cost"),
    number("worker_timeout_ms", "4000", 100.0, 600_000.0, "Silence after which a worker is replaced").saved(),
    // Confinement.
    text("game_path", "", "The Garry's Mod install to mount, if not the one that is found").outside(),
    text("sandbox_allow_render", "", "System calls to allow the renderer besides the usual ones").outside(),
    text("sandbox_allow_audio", "", "System calls to allow the mixer besides the usual ones").outside(),
];

const fn text(name: &'static str, default: &'static str, help: &'static str) -> Declaration {
    Declaration {
        name,
        default,
        help,
        flags: Flags::empty(),
        set_by: Allowed::PLAYER,
        range: None,
    }
}

const fn number(
    name: &'static str,
    default: &'static str,
    least: f32,
    greatest: f32,
    help: &'static str,
) -> Declaration {
    Declaration {
        range: Some((least, greatest)),
        ..text(name, default, help)
    }
}

const fn switch(name: &'static str, default: &'static str, help: &'static str) -> Declaration {
    number(name, default, 0.0, 1.0, help)
}

impl Declaration {
    const fn with(mut self, flags: Flags) -> Self {
        self.flags = self.flags.union(flags);
        self
    }

    const fn saved(self) -> Self {
        self.with(Flags::ARCHIVE)
    }

    const fn userinfo(self) -> Self {
        self.with(Flags::USERINFO)
    }

    const fn only(mut self, allowed: Allowed) -> Self {
        self.set_by = allowed;
        self
    }

    const fn or(self, allowed: Allowed) -> Self {
        self.only(self.set_by.union(allowed))
    }

    const fn outside(self) -> Self {
        self.saved().with(Flags::PRIVATE).only(Allowed::OUTSIDE)
    }
}
