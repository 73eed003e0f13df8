-- VMatrix: four rows of four 32-bit floats. Its columns are forward, left, up and the translation.
local engine = ...
local new, vector, number, parts = engine.new_matrix, engine.new_vector, engine.number, engine.unpack_vector
local istype, refuse = engine.ffi.istype, engine.refuse
local abs, format, select, sqrt, type, unpack = math.abs, string.format, select, math.sqrt, type, unpack

local meta = engine.new_class("VMatrix", TYPE_MATRIX)

local TEXT = ("[%.5f,\t%.5f,\t%.5f,\t%.5f]"):rep(4, "\n")
local FIELDS = {}
for row = 1, 4 do FIELDS[row] = { "e" .. row .. 1, "e" .. row .. 2, "e" .. row .. 3, "e" .. row .. 4 } end

local function all(m, position)
	if not istype(new, m) then refuse(m, "VMatrix", position) end
	return m.e11, m.e12, m.e13, m.e14, m.e21, m.e22, m.e23, m.e24, m.e31, m.e32, m.e33, m.e34, m.e41, m.e42, m.e43, m.e44
end
engine.unpack_matrix, meta.Unpack = all, all

local function fill(m, ...)
	m.e11, m.e12, m.e13, m.e14, m.e21, m.e22, m.e23, m.e24, m.e31, m.e32, m.e33, m.e34, m.e41, m.e42, m.e43, m.e44 = ...
end

-- The matrix whose fields are `value(row, column)`.
local function tabulate(value)
	local m = new()
	for row = 1, 4 do
		for column = 1, 4 do m[FIELDS[row][column]] = value(row, column) end
	end
	return m
end

local function identity() return (new(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1)) end

function Matrix(source)
	if source == nil then return (identity()) end
	if type(source) ~= "table" then return (new(all(source, 1))) end
	return (tabulate(function(row, column)
		if type(source[row]) ~= "table" then refuse(source[row], "table of four rows", 1) end
		return number(source[row][column], 1)
	end))
end

function meta:Set(other) fill(self, all(other, 1)) end
function meta:Identity() fill(self, all(identity())) end
function meta:Zero() fill(self, all(new())) end
function meta:IsIdentity() return self == identity() end
function meta:IsZero() return self == new() end

function meta:SetUnpacked(...)
	for index = 1, 16 do number(select(index, ...) or nil, index) end
	fill(self, ...)
end

local function field_at(row, column)
	local name = (FIELDS[number(row, 1)] or FIELDS)[number(column, 2)]
	return type(name) == "string" and name or nil
end

function meta:GetField(row, column) return field_at(row, column) and self[field_at(row, column)] or 0 end

function meta:SetField(row, column, value)
	if field_at(row, column) then self[field_at(row, column)] = number(value, 3) end
end

function meta:ToTable()
	local fields, rows = { all(self) }, {}
	for row = 1, 4 do rows[row] = { unpack(fields, row * 4 - 3, row * 4) } end
	return rows
end

function meta:__tostring() return (format(TEXT, all(self))) end

function meta.__eq(a, b)
	if not istype(new, a) or not istype(new, b) then return false end
	for row = 1, 4 do
		for column = 1, 4 do
			if a[FIELDS[row][column]] ~= b[FIELDS[row][column]] then return false end
		end
	end
	return true
end

local function sum(a, b, sign)
	all(a, 1)
	all(b, 2)
	return (tabulate(function(row, column) return a[FIELDS[row][column]] + sign * b[FIELDS[row][column]] end))
end

function meta.__add(a, b) return (sum(a, b, 1)) end
function meta.__sub(a, b) return (sum(a, b, -1)) end
function meta.__unm(a) return (sum(new(), a, -1)) end
function meta:Add(other) fill(self, all(sum(self, other, 1))) end
function meta:Sub(other) fill(self, all(sum(self, other, -1))) end

local function turn(m, x, y, z)
	return m.e11 * x + m.e12 * y + m.e13 * z, m.e21 * x + m.e22 * y + m.e23 * z, m.e31 * x + m.e32 * y + m.e33 * z
end

local function place(m, point)
	local x, y, z = turn(m, parts(point, 1))
	return x + m.e14, y + m.e24, z + m.e34
end

local function row_times(m, a, b, c, d)
	return a * m.e11 + b * m.e21 + c * m.e31 + d * m.e41, a * m.e12 + b * m.e22 + c * m.e32 + d * m.e42,
		a * m.e13 + b * m.e23 + c * m.e33 + d * m.e43, a * m.e14 + b * m.e24 + c * m.e34 + d * m.e44
end

local function product(a, b)
	if not istype(new, b) then refuse(b, "VMatrix", 1) end
	local e11, e12, e13, e14 = row_times(b, a.e11, a.e12, a.e13, a.e14)
	local e21, e22, e23, e24 = row_times(b, a.e21, a.e22, a.e23, a.e24)
	local e31, e32, e33, e34 = row_times(b, a.e31, a.e32, a.e33, a.e34)
	return e11, e12, e13, e14, e21, e22, e23, e24, e31, e32, e33, e34, row_times(b, a.e41, a.e42, a.e43, a.e44)
end

function meta.__mul(a, b)
	if not istype(new, a) then refuse(a, "VMatrix", 1) end
	if istype(vector, b) then return (vector(place(a, b))) end
	return (new(product(a, b)))
end

function meta:Mul(other) fill(self, product(self, other)) end

local function columns(m)
	return vector(m.e11, m.e21, m.e31), vector(m.e12, m.e22, m.e32), (vector(m.e13, m.e23, m.e33))
end

local function set_columns(m, x, y, z)
	m.e11, m.e21, m.e31, m.e12, m.e22, m.e32, m.e13, m.e23, m.e33 = x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z
end

function meta:GetForward() return (vector(self.e11, self.e21, self.e31)) end
function meta:GetRight() return (vector(-self.e12, -self.e22, -self.e32)) end
function meta:GetUp() return (vector(self.e13, self.e23, self.e33)) end
function meta:GetTranslation() return (vector(self.e14, self.e24, self.e34)) end
function meta:SetForward(forward) self.e11, self.e21, self.e31 = parts(forward, 1) end
function meta:SetRight(right) self.e12, self.e22, self.e32 = parts(-vector(parts(right, 1))) end
function meta:SetUp(up) self.e13, self.e23, self.e33 = parts(up, 1) end
function meta:SetTranslation(origin) self.e14, self.e24, self.e34 = parts(origin, 1) end
function meta:Translate(by) self.e14, self.e24, self.e34 = place(self, by) end
function meta:GetAngles() return (engine.angles_of_axes(columns(self))) end
function meta:SetAngles(angles) set_columns(self, engine.axes(angles, 1)) end

function meta:ScaleTranslation(scale)
	scale = number(scale, 1)
	self.e14, self.e24, self.e34 = self.e14 * scale, self.e24 * scale, self.e34 * scale
end

function meta:Rotate(angles)
	local x, y, z = engine.axes(angles, 1)
	fill(self, product(self, new(x.x, y.x, z.x, 0, x.y, y.y, z.y, 0, x.z, y.z, z.z, 0, 0, 0, 0, 1)))
end

function meta:Scale(by)
	local x, y, z = parts(by, 1)
	fill(self, product(self, new(x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1)))
end

local function dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
local function length(v) return (sqrt(dot(v, v))) end
local function sized(v, size) return v * (length(v) > 0 and size / length(v) or 0) end

function meta:GetScale()
	local x, y, z = columns(self)
	return (vector(length(x), length(y), length(z)))
end

function meta:SetScale(scale)
	local x, y, z = columns(self)
	local a, b, c = parts(scale, 1)
	set_columns(self, sized(x, a), sized(y, b), sized(z, c))
end

function meta:IsRotationMatrix()
	local x, y, z = columns(self)
	local function is_near(value, wanted) return abs(value - wanted) < 0.01 end
	return is_near(length(x), 1) and is_near(length(y), 1) and is_near(length(z), 1)
		and is_near(dot(x, y), 0) and is_near(dot(x, z), 0) and is_near(dot(y, z), 0)
end

function meta.GetTransposed(m)
	return (new(m.e11, m.e21, m.e31, m.e41, m.e12, m.e22, m.e32, m.e42, m.e13, m.e23, m.e33, m.e43, m.e14, m.e24, m.e34, m.e44))
end

local function rigid_inverse(m)
	local x, y, z = columns(m)
	local back = vector(-m.e14, -m.e24, -m.e34)
	return x.x, x.y, x.z, dot(x, back), y.x, y.y, y.z, dot(y, back), z.x, z.y, z.z, dot(z, back), 0, 0, 0, 1
end

function meta:GetInverseTR() return (new(rigid_inverse(self))) end
function meta:InvertTR() fill(self, rigid_inverse(self)) end

-- By the 2x2 determinants of the upper rows (s) and of the lower (t). Nil if there is no inverse.
local function inverse(matrix)
	local a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p = all(matrix)
	local s1, s2, s3, s4, s5, s6 = a * f - e * b, a * g - e * c, a * h - e * d, b * g - f * c, b * h - f * d, c * h - g * d
	local t1, t2, t3, t4, t5, t6 = i * n - m * j, i * o - m * k, i * p - m * l, j * o - n * k, j * p - n * l, k * p - o * l
	local determinant = s1 * t6 - s2 * t5 + s3 * t4 + s4 * t3 - s5 * t2 + s6 * t1
	if abs(determinant) < 1e-21 or determinant ~= determinant then return nil end
	local q = 1 / determinant
	return (new(
		(f * t6 - g * t5 + h * t4) * q, (c * t5 - b * t6 - d * t4) * q, (n * s6 - o * s5 + p * s4) * q, (k * s5 - j * s6 - l * s4) * q,
		(g * t3 - e * t6 - h * t2) * q, (a * t6 - c * t3 + d * t2) * q, (o * s3 - m * s6 - p * s2) * q, (i * s6 - k * s3 + l * s2) * q,
		(e * t5 - f * t3 + h * t1) * q, (b * t3 - a * t5 - d * t1) * q, (m * s5 - n * s3 + p * s1) * q, (j * s3 - i * s5 - l * s1) * q,
		(f * t2 - e * t4 - g * t1) * q, (a * t4 - b * t2 + c * t1) * q, (n * s2 - m * s4 - o * s1) * q, (i * s4 - j * s2 + k * s1) * q))
end
meta.GetInverse = inverse

function meta:Invert()
	local inverted = inverse(self)
	if inverted then fill(self, all(inverted)) end
	return inverted and true or false
end

function meta.__index(_, key) return meta[key] end
function meta.__newindex() end
engine.bind_struct(new, meta)
