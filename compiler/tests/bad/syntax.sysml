package P {
    part def T :> Thread {
        prot lost : EventPort;
        attribute :>> Period = 1 [s]
        port x : DataPort { in :>> type : Integer_8; }
        action a { language "GUMBO" /*{ state s: Boolean; }*/ }
        language "GUMBO" /*{
            integration
                assume a: x > 0
                assume b: x + ;
            compute
                guarantee power: x ** 2 > 0;
                gaurantee c: true;
                guarantee still_checked: y;
        }*/
    }
}
