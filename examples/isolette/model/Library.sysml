package GUMBO_Library {
  private import Isolette_Data_Model::*;

  language "GUMBO" /*{
    library
      functions
        def earthly(degrees: Base_Types::Integer_32): Base_Types::Boolean :=
          degrees >= -128 [i32] and degrees <= 134 [i32];

        def isValidTempWstatus(value: TempWstatus_i): Base_Types::Boolean :=
          value.status == ValueStatus.Valid;

        // The handbook's table A-12.
        def Allowed_LowerAlarmTemp(degrees: Base_Types::Integer_32): Base_Types::Boolean :=
          degrees >= 96 [i32] and degrees <= 101 [i32];
        def Allowed_UpperAlarmTemp(degrees: Base_Types::Integer_32): Base_Types::Boolean :=
          degrees >= 97 [i32] and degrees <= 102 [i32];

        def Allowed_LowerAlarmTempWStatus(limit: TempWstatus_i): Base_Types::Boolean :=
          isValidTempWstatus(limit) implies Allowed_LowerAlarmTemp(limit.degrees);
        def Allowed_UpperAlarmTempWStatus(limit: TempWstatus_i): Base_Types::Boolean :=
          isValidTempWstatus(limit) implies Allowed_UpperAlarmTemp(limit.degrees);

        def Allowed_AlarmTempWStatus_Ranges(lower: TempWstatus_i, upper: TempWstatus_i): Base_Types::Boolean :=
          isValidTempWstatus(lower) and isValidTempWstatus(upper) implies
            Allowed_LowerAlarmTemp(lower.degrees) and Allowed_UpperAlarmTemp(upper.degrees)
              and lower.degrees <= upper.degrees;

        // Whether a mode manager has nothing to complain of.
        def healthy(outside: Failure_Flag_i, inside: Failure_Flag_i, reading: TempWstatus_i): Base_Types::Boolean :=
          not outside.flag and not inside.flag and isValidTempWstatus(reading);
  }*/
}
