-- The physenv library: the settings of the client's own bodies.
local engine = ...
local number, text, vector, unpack_vector, pairs = engine.number, engine.text, engine.new_vector, engine.unpack_vector, pairs

local physenv = engine.library("physenv")
local settings = {
	MaxVelocity = 4000, MaxAngularVelocity = 7200,
	-- These tune a solver that is not ours. They are kept, and change nothing.
	LookAheadTimeObjectsVsObject = 0.5, LookAheadTimeObjectsVsWorld = 1, MinFrictionMass = 10, MaxFrictionMass = 2500,
	MaxCollisionChecksPerTimestep = 50000, MaxCollisionsPerObjectPerTimestep = 10,
}

function physenv.GetGravity() return (vector(engine.gravity())) end
function physenv.SetGravity(gravity) engine.set_gravity(unpack_vector(gravity, 1)) end
function physenv.GetAirDensity() return engine.air_density end
function physenv.GetPhysicsPaused() return engine.is_physics_paused or false end
function physenv.AddSurfaceData(data) engine.add_surfaces(text(data, 1)) end

function physenv.SetAirDensity(density)
	engine.air_density = number(density, 1)
	engine.update_drag()
end

function physenv.SetPhysicsPaused(is_on)
	engine.is_physics_paused = not not is_on
	engine.pause_physics(is_on)
end

function physenv.GetPerformanceSettings()
	local copy = {}
	for key, value in pairs(settings) do copy[key] = value end
	return copy
end

function physenv.SetPerformanceSettings(wanted)
	engine.expect(wanted, "table", 1)
	for key, value in pairs(settings) do settings[key] = number(wanted[key], 1, value) end
	engine.limit_speeds(settings.MaxVelocity, settings.MaxAngularVelocity)
end
