package P {
    enum def Mode { On; Off; }
    part def Ring :> Data { part next : Ring; }
    part def Temp :> Data { part degrees : Integer_8; language "GUMBO" /*{ state s: Mode; }*/ }
    part def T :> Thread {
        port temp : DataPort { in :>> type : Temp; }
        port cmd : EventDataPort { out :>> type : Mode; }
        in port tick : EventPort;
        language "GUMBO" /*{
            state level: Unsigned_8; ring: Ring; other: Tmep;
            functions
                def ping(): Boolean := pong();
                def pong(): Boolean := ping();
                def peek(): Unsigned_8 := level;
            integration
                assume wrongWay: cmd == Mode.On;
                guarantee two: cmd == Mode.On & temp.degrees > 0;
            initialize
                guarantee early: In(level) == 0 & temp.degrees == 0;
            compute
                modifies levle, temp;
                assume future: NoSend(cmd);
                guarantee names: tmep.degrees > 0 | temp.degres > 0 | cmd == Mode.Of | pnig();
                guarantee types: level == temp.degrees & level < 256 & level == 1 [u7] & level;
                guarantee events: tick == 0 & HasEvent(temp) & MustSend(tick) & In(temp) == temp;
                guarantee calls: ping(1) & ping;
                handle temp: guarantee g: true;
        }*/
    }
}
