table.insert(Order, EFFECT.Folder)
