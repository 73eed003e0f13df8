table.insert(Order, ENT.Folder)
ENT.From = "child"
