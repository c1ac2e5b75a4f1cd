# Empty: no other module calls this one, but the build expects every binding to have this file.
