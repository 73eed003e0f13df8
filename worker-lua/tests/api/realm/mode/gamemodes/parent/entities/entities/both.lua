ENT.From = "parent"
