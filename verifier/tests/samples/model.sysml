package Sample {
  private import HAMR::*;

  enum def Mode { enum Idle; enum Run; enum Stop; }
  part def Point :> Data { part x : Base_Types::Integer_32; part y : Base_Types::Integer_32; }
  part def Bytes :> Array { part :>> Base_Type : Base_Types::Unsigned_8; attribute :>> Dimensions = 4; }

  part def t :> Thread {
    port which : DataPort { in :>> type : Base_Types::Unsigned_8; }
    port a : DataPort { in :>> type : Base_Types::Integer_32; }
    port b : DataPort { in :>> type : Base_Types::Integer_32; }
    port bytes : DataPort { in :>> type : Bytes; }
    port point : EventDataPort { in :>> type : Point; }
    port y : DataPort { out :>> type : Base_Types::Integer_64; }
    port next : EventDataPort { out :>> type : Mode; }
    attribute :>> Period = 10 [ms];
    attribute :>> Dispatch_Protocol = Periodic;

    language "GUMBO" /*{
      state
        mode: Mode;
        count: Base_Types::Unsigned_8;
    }*/
  }
}
