// Temperatures are whole degrees Fahrenheit.
package Isolette_Data_Model {
  private import HAMR::*;

  enum def On_Off { enum Onn; enum Off; }
  enum def ValueStatus { enum Valid; enum Invalid; }
  enum def Status { enum Init_Status; enum On_Status; enum Failed_Status; }
  enum def Regulator_Mode { enum Init_Regulator_Mode; enum Normal_Regulator_Mode; enum Failed_Regulator_Mode; }
  enum def Monitor_Mode { enum Init_Monitor_Mode; enum Normal_Monitor_Mode; enum Failed_Monitor_Mode; }

  part def Failure_Flag_i :> Data {
    part flag : Base_Types::Boolean;
  }

  part def Temp_i :> Data {
    part degrees : Base_Types::Integer_32;

    language "GUMBO" /*{
      invariants
        inv MaxMinEarthTemperatures "No air on Earth has been colder or hotter.":
          GUMBO_Library::GUMBO__Library::earthly(degrees);
    }*/
  }

  part def TempWstatus_i :> Data {
    part degrees : Base_Types::Integer_32;
    attribute status : ValueStatus;

    language "GUMBO" /*{
      invariants
        inv MaxMinEarthTemperatures "No air on Earth has been colder or hotter.":
          GUMBO_Library::GUMBO__Library::earthly(degrees);
    }*/
  }

  part def PhysicalTemp_i :> Data {
    part degrees : Base_Types::Integer_32;

    language "GUMBO" /*{
      invariants
        inv MaxMinEarthTemperatures "No air on Earth has been colder or hotter.":
          GUMBO_Library::GUMBO__Library::earthly(degrees);
    }*/
  }
}

package Isolette_Environment {
  // The heat that leaves the software's world. It carries no information.
  enum def Heat { enum Dummy_Head_Enum; }
}
