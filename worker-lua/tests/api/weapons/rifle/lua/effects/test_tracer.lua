function EFFECT:Init(data)
	self.frames = 3
	hook.Run("TracerStarted", self, data)
end

function EFFECT:Think()
	self.frames = self.frames - 1
	return self.frames > 0
end

function EFFECT:Render() self.is_drawn = true end
