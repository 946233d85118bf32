    {"sim.ideal", OTHER(switch, PROCESS(sim.ideal), "false"),
     "Played drivers always accept, stay online and move only when told; riders never cancel"},
