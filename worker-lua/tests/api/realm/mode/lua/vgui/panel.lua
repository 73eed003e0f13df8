table.insert(Order, "vgui")
