package Outer {
    private import HAMR::*;
    package 'Data Types' {
        part def Reading :> Data {
            doc /* One sample. */
            attribute :>> Data_Size = 4 [byte];
            part value : Base_Types::Integer_32;
            language "GUMBO" /*{ invariants inv positive: value > 0; }*/
        }
        part def Log specializes Struct { part last : Reading; part history : Reading[3]; }
        part def Unused :> Nowhere::Thing;
    }
    package Exports { public import 'Data Types'::*; alias Sample for Reading; }
    attribute fast : Time = 0.5 [ms] as Time;
}

package Plant {
    private import Outer::Exports::*;
    //* part def Hidden :> Thread { */ //******** a banner
    port def Feed :> EventDataPort { out :>> type : Sample; }
    abstract part def Base :> HAMR::Thread {
        attribute rate redefines Period = Outer::fast;
        language "GUMBO" /*{ state count: Base_Types::Unsigned_8; }*/
    }
    part def <src> Source :> Base {
        port feed : Feed;
        state def Idle { entry; then busy; state busy; }
        constraint { 1 < 2 }
        language "other" /* } */
        language "GUMBO" /*{ compute guarantee counts: count == In(count) + 1; }*/
    }
    part def Box :> Process {
        port feed : ~Feed;
        part sink : Thread {
            port feed : ~Feed { attribute :>> Queue_Size = 2; }
            language "GUMBO" /*{ state log: Log; }*/
        }
        bind sink.feed = feed;
    }
    #Marked part def Top :> System {
        @Note { text = "skipped"; }
        part one : src;
        part two : Source;
        part box : Box { part :>> sink { attribute :>> Dispatch_Protocol = Sporadic; } }
        attribute :>> two.Period = 1 [s];
        connect one.feed to box.feed;
        interface c : PortConnection { end ::> two.feed; end ::> box.feed; }
        language "GUMBO" /*{
            functions def small(n: Unsigned_8): Boolean := n < 9;
            composition frame {
                components a = one; s = box.sink;
                ports fed = a.feed;
                state n = a.count;
                schema { a @ early; label L; split { sequence { two }, sequence { s } }; a @ late }
                abstract property Root { at START: small(n); }
                abstract property Left :> Root { after a @ late: HasEvent(fed); }
                property Both specializes Left, Root "" { before early: true; at L: n > 0; after s: T; }
            }
        }*/
    }
}
