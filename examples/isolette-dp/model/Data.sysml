package Isolette_Data_Model {
  private import HAMR::*;

  // Whole degrees Fahrenheit.
  part def Temp :> Data {
    part degrees : Base_Types::Integer_32;
  }

  // The range that the nurse wants the air to stay in.
  part def Set_Points :> Data {
    part lower : Temp;
    part upper : Temp;
  }

  enum def On_Off {
    enum Onn;
    enum Off;
  }
}
