table.insert(Order, "parent")
GM.Name, GM.Motto = "Parent", "inherited"
