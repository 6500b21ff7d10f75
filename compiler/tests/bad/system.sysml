package P {
    part def A :> Thread { port o : DataPort { out :>> type : Integer_8; } out port e : EventPort; }
    part def B :> Thread {
        port i : DataPort { in :>> type : Integer_8; }
        port wide : DataPort { in :>> type : Integer_16; }
        port both : DataPort { inout :>> type : Integer_8; }
    }
    part def Loop :> Process { part again : Loop; }
    part def S :> System {
        part a : A; part a2 : A; part b : B; part many : A[2]; part l : Loop;
        connect a.o to b.i;
        connect a2.o to b.i;
        connect a.o to b.wide;
        connect a.e to b.wide;
        connect a.o to a2.o;
        connect a.o to b.wdie;
        language "GUMBO" /*{ composition c {
            schema { a; b; a }
            property X :> Y { after a: true; before a2: true; at MIDDLE: true; }
            property Y :> X { }
        } }*/
    }
}
