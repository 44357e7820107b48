ferry_test(wire_test ferry_wire)
