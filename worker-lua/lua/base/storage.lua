-- The short ways to use files, the database and the web.
local engine = ...

function file.Read(path, id) return (engine.read_file(path, id == true and "GAME" or id or "DATA")) end
function file.Write(path, content) return (engine.write_file(path, "DATA", engine.text(content, 2))) end
function file.Append(path, content) return (engine.write_file(path, "DATA", engine.text(content, 2), "a")) end

function sql.SQLStr(value, is_bare)
	local quote = is_bare and "" or "'"
	return quote .. string.gsub(string.match(tostring(value), "%Z*"), "'", "''") .. quote
end

function sql.QueryRow(query, row)
	local rows = sql.Query(query)
	return rows and rows[row or 1]
end

function sql.QueryValue(query)
	local row = sql.QueryRow(query)
	return row and select(2, next(row))
end

function sql.TableExists(name) return #sql.QueryTyped("SELECT 1 FROM pragma_table_list WHERE name = ?", name) > 0 end
function sql.LastError() return sql.m_strError end
function sql.Begin() sql.Query("BEGIN") end
function sql.Commit() sql.Query("COMMIT") end

local function request(method, url, parameters, on_success, on_failure, headers)
	local function success(status, body, answer_headers) engine.invoke(on_success, body, #body, answer_headers, status) end
	HTTP({ method = method, url = url, parameters = parameters, headers = headers, success = success, failed = on_failure })
end

http = {}
function http.Fetch(url, ...) request("GET", url, nil, ...) end
function http.Post(url, ...) request("POST", url, ...) end
