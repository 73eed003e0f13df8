-- with: both
local create = "CREATE TABLE scores (name TEXT, points INTEGER, share REAL)"
test.equal(sql.Query(create .. "; INSERT INTO scores VALUES ('it''s', 3, NULL)"), nil)
assert(sql.TableExists("scores") and not sql.TableExists("others"))
local row = sql.Query("SELECT *, 1.0 / 4 AS quarter, 2.0 AS two FROM scores")[1]
test.equal(table.concat({ row.name, row.points, row.share, row.quarter, row.two }, " "), "it's 3 NULL 0.25 2.0")
test.equal(sql.QueryValue("SELECT points FROM scores WHERE name = " .. sql.SQLStr("it's")), "3")

test.equal(#sql.QueryTyped("INSERT INTO scores VALUES (?, ?, ?)", "a\0b", true, nil), 0)
row = sql.QueryTyped("SELECT *, 9007199254740993 AS wide FROM scores WHERE points = ?", 1)[1]
assert(row.name == "a\0b" and row.points == 1 and row.share == nil and row.wide == "9007199254740993")

test.equal(sql.Query("SELECT * FROM others"), false)
test.equal(sql.LastError(), "no such table: others")
test.equal(sql.QueryTyped("SELECT ?"), false)
test.equal(sql.Query("VACUUM"), nil)

-- No other file can be reached, and the limits stay.
test.equal(sql.Query("ATTACH 'other.db' AS other"), false)
test.equal(sql.Query("ATTACH 'oth' || 'er.db' AS other"), false)
test.equal(sql.Query("VACUUM INTO 'copy.db'"), false)
local pages = sql.QueryValue("PRAGMA max_page_count")
sql.Query("PRAGMA max_page_count = 2000000000")
test.equal(sql.QueryValue("PRAGMA max_page_count"), pages)
test.equal(sql.Query("SELECT zeroblob(1000000000)"), false)
