package Heating {
  private import HAMR::*;

  enum def Heater {
    enum Off;
    enum On;
  }

  part def Thermostat :> Thread {
    attribute :>> Dispatch_Protocol = Periodic;
    attribute :>> Period = 100 [ms];

    port degrees : DataPort { in :>> type : Base_Types::Integer_32; }
    port heater : DataPort { out :>> type : Heater; }

    language "GUMBO" /*{
      state
        last: Heater;

      initialize
        guarantee starts_off "The heater starts off.":
          heater == Heater.Off and last == Heater.Off;

      compute
        guarantee remembers "The thermostat remembers what it commanded.":
          last == heater;

        compute_cases
          case cold "Below 18 degrees, the heater is on.":
            assume degrees < 18 [i32];
            guarantee heater == Heater.On;

          case warm "Above 22 degrees, the heater is off.":
            assume degrees > 22 [i32];
            guarantee heater == Heater.Off;

          case comfortable "From 18 to 22 degrees, the heater stays as it was.":
            assume 18 [i32] <= degrees and degrees <= 22 [i32];
            guarantee heater == In(last);
    }*/
  }

  part def House :> System {
    part thermostat : Thermostat;
  }
}
