package Nothing { }
