package Kitchen {
    private import HAMR::*;

    enum def Switch { enum Off; enum On; }

    part def Temp :> Data {
        attribute degrees : Base_Types::Integer_32;
        language "GUMBO" /*{
            invariants
                inv AboveAbsoluteZero: degrees >= -273 [i32];
        }*/
    }

    part def History :> Array {
        part :>> Base_Type : Base_Types::Unsigned_8;
        attribute :>> Dimensions = 41;
    }

    part def Control :> Thread {
        port temp : DataPort { in :>> type : Temp; }
        port low : DataPort { in :>> type : Temp; }
        port high : DataPort { in :>> type : Temp; }
        port history : EventDataPort { in :>> type : History; }
        port heat : DataPort { out :>> type : Switch; }
        attribute :>> Dispatch_Protocol = Periodic;
        attribute :>> Period = 100 [ms];

        language "GUMBO" /*{
            state
                last: Switch;
                match: Base_Types::Unsigned_64;
            integration
                assume LowRange: 180 [i32] <= low.degrees and low.degrees <= 183 [i32];
                assume HighRange: 181 [i32] <= high.degrees and high.degrees <= 184 [i32];
                assume Sorted: (0 .. size(history) - 2) -> forAll { in i; history#(i) <= history#(i + 1) };
            initialize
                guarantee StartsOff "Text stays text: [no link], <b>, */ and
                    |```
                    |panic!();
                    |```": heat == Switch.Off and last == Switch.Off;
            compute
                modifies last, heat;
                assume Ordered: low.degrees < high.degrees;
                guarantee Remembers: last == heat;
                compute_cases
                    case Cold: assume temp.degrees < low.degrees; guarantee heat == Switch.On;
                    case Hot: assume temp.degrees > high.degrees; guarantee heat == Switch.Off;
                    case Holds:
                        assume temp.degrees >= low.degrees and temp.degrees <= high.degrees;
                        guarantee heat == In(last);
        }*/
    }

    part def Probe :> Thread {
        port raw : DataPort { in :>> type : Base_Types::Integer_32; }
        port temp : DataPort { out :>> type : Temp; }
        attribute :>> Dispatch_Protocol = Periodic;
        attribute :>> Period = 100 [ms];

        language "GUMBO" /*{
            functions
                @spec def plausible(t: Temp): Base_Types::Boolean;
            compute
                guarantee Plausible: plausible(temp);
                guarantee Scaled: temp.degrees <= 1000 [i32] / raw;
        }*/
    }

    part def Remote :> Thread {
        port frame : EventDataPort { in :>> type : History; }
        out port start : EventPort;
        attribute :>> Dispatch_Protocol = Periodic;
        attribute :>> Period = 100 [ms];

        language "GUMBO" /*{
            functions
                def word(high: Base_Types::Unsigned_8, low: Base_Types::Unsigned_8): Base_Types::Unsigned_16 :=
                    high.toU16 * 256 [u16] + low.toU16;
            compute
                guarantee Starts:
                    (HasEvent(frame) and word(frame#(3), frame#(4)) == 51966 [u16] and
                     ((10 .. 19) -> forAll { in i; frame#(i) == frame#(i + 10) })) implies MustSend(start);
        }*/
    }

    part def Stuck :> Thread {
        port level : DataPort { in :>> type : Base_Types::Integer_32; }
        attribute :>> Dispatch_Protocol = Periodic;
        attribute :>> Period = 100 [ms];

        language "GUMBO" /*{
            compute
                assume Impossible: level < 0 [i32] and level > 0 [i32];
        }*/
    }
}
