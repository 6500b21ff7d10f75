package Forms {
    private import HAMR::*;
    enum def Mode { enum Idle; enum 'Très vite'; }
    part def Pair :> Struct { part a : Base_Types::Integer_8; attribute mode : Mode; }
    part def Row :> Array { part :>> Base_Type : Unsigned_8; attribute :>> Dimensions = 2; }
    part def Tag :> Base_Types::String { attribute :>> Dimensions = 3; }
    language "GUMBO" /*{ library functions
        def early(): Boolean := late(-128 [s8]);
        @strictpure def late(x: Integer_8): Boolean := x < 0;
        @spec def supplied(r: Row): Boolean;
    }*/
    part def T :> Thread {
        port p : DataPort { in :>> type : Pair; }
        port r : DataPort { in :>> type : Row; }
        port tag : DataPort { in :>> type : Tag; }
        port x : DataPort { in :>> type : Float_32; }
        port b : DataPort { in :>> type : Boolean; }
        port cmd : EventDataPort { out :>> type : Mode; }
        out port tick : EventPort;
        language "GUMBO" /*{
            state n: Integer_32;
            functions
                def half(v: Integer_32): Integer_32 :=
                    assume v >= 0; guarantee small: res <= v;
                    v / 2;
            compute
                assume before: n >= 0 [i32]; // the state before the dispatch
                guarantee precedence "One line,
                                     |and // another": b or b xor b & not b == b;
                guarantee right: b implies b implies '->:'(T, F);
                guarantee arithmetic: n == In(n) - 1 - half(n) * -2 % 3;
                guarantee bits: (r#(0) & 0x0F | 1) == (r#(1) >> 1) & (n >>> 1) == ~n;
                guarantee floats: x < 0.1 [f32] & x > -1 & x.toF64 != 1e300 & b.toU8 == 1;
                guarantee values: r == Forms::Row(1, 2) & p == Pair(1, Mode.'Très vite')
                    & p.mode != Forms::Mode::Idle & tag == "ok";
                guarantee quantifiers: (0 .. size(r) - 1) -> forAll { in i;
                    (i .. 1) -> ControlFunctions::exists { j; r#(j) >= i } };
                guarantee signedBound: (0 .. n) -> forAll { i; i < n };
                guarantee conditional: n == (if b ? 1 else 2);
                guarantee events: MustSend(cmd, Mode.Idle) | NoSend(tick) | MaySend(cmd, p.mode);
                guarantee calls: Forms::GUMBO__Library::early() and supplied(r);
                guarantee regrouped: (b and b) | b;
                compute_cases
                    case bare: assume n == 0; guarantee n == 1;
                    case always: guarantee MaySend(tick);
                infoflow secret: from(p, n), to(cmd);
        }*/
    }
}
